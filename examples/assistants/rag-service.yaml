# Start `python rag_service.py`, and then: brainsweep run -c rag-service.yaml --category retrieval
model: rag
models:
  rag:
    http:
      url: http://127.0.0.1:8770/chat
      body: {message: "{{QUESTION}}", conversation: "{{SESSION_ID}}"}
      result: "json.{answer: reply, source_ids: citations[].id, retrieved: chunks[].{source_id: id, content: text}}"

# How the facts get into the service's own index, and out again.
brain:
  ingest:
    http:
      method: PUT
      url: "http://127.0.0.1:8770/documents/{{SOURCE_ID}}"
      body: {title: "{{TITLE}}", text: "{{CONTENT}}"}
  delete:
    http: {method: DELETE, url: "http://127.0.0.1:8770/documents/{{SOURCE_ID}}"}
  search:   # optional: with it, a trial waits until its documents can be found
    http: {url: "http://127.0.0.1:8770/search?q={{QUERY}}&limit={{LIMIT}}"}
    result: "json.hits[].{source_id: id, title: title, content: text}"
