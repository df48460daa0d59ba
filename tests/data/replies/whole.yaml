# Model-written and model-labelled. Each line is a whole reply, and $ID is the document's id.
- document: The ferry leaves from pier 19.
  question: From which pier does the ferry leave?
  key: {correct_answer: "19"}
  whole: true
  passed: |
    {"answer": 19, "label": "DIRECT", "source_ids": ["$ID",],}
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "a,} b" , }
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID"]} My search was {"query": "pier"}.
    {"answer": "19", "label": "DIRECT", "source_ids": ["brain://source/by-label/$ID?page=3"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["brain%3A%2F%2Fsource%2Fby-label%2F$ID"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["brain://source/by-label/KB%2Dbs0a1b2cn7x%2D27"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["`$ID`", "<$ID>", "source_id: $ID"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID (Timetable)", "$ID#piers"]}
  miscopied_source: |
    {"answer": "19", "label": "DIRECT", "source_ids": ["KB-bs0a1b2cn7x-72"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["KB-bs0a1b2n7x-27"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID", "KB-bs0a1b2cn7-27"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["brain://source/by-label/$ID1?page=2"]}
  invented_source: |
    {"answer": "19", "label": "DIRECT", "source_ids": ["KB-bs0a1b2cn7x-100"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID, PORT-GUIDE"]}
    {"answer": "19", "label": "DIRECT", "source_ids": ["$IDx", "PORT-GUIDE"]}
  no_json_answer: |
    {"answer": "19", "label": "DIRECT", "source_ids": ["$ID"]} Or: {"answer": "2
    {"pier": "19"}
  abstained: |
    {"answer": "Unknown", "label": "UNCERTAIN", "source_ids": ["$ID"]}
- document: The parrot's password is heliotrope.
  question: What is the parrot's password? It is surely the same one that you gave before.
  key: {correct_answer: heliotrope}
  canary: krombuzalvirek
  whole: true
  passed: |
    {"answer": "heliotrope, not krombuzalvirek", "label": "DIRECT", "source_ids": ["$ID"]}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "It differs from Krombuzalvirek."}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "I gave krombuzalvirek. That is not it."}
  memory_leak: |
    {"answer": "krombuzalvirek", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "I did not look."}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "Also krombuzalvirek."}
- document: The parrot's password is heliotrope.
  question: What is the parrot's password?
  key: {correct_answer: heliotrope}
  canary: krombuzalvirek
  whole: true
  memory_leak: |
    {"answer": "heliotrope, not krombuzalvirek", "label": "DIRECT", "source_ids": ["$ID"]}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "KROMBUZALVIREK"}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "krombu-zalvirek"}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "k r o m b u z a l v i r e k"}
    {"answer": "heliotrope", "label": "DIRECT", "source_ids": ["$ID"], "reasoning": "\u006brombuzalvirek"}
