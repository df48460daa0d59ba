# The knowledge graph of npm install -g @modelcontextprotocol/server-memory.
# Set MEMORY_FILE_PATH to the absolute path of a file that no other running copy of it uses.
brain:
  command: [mcp-server-memory]
  env:
    MEMORY_FILE_PATH: ${MEMORY_FILE_PATH}
  # It rewrites its whole file for each write, and loses those that overlap.
  serial_writes: true
  ingest:
    tool: create_entities
    arguments:
      entities:
        - name: "{{SOURCE_ID}}"
          entityType: "{{TITLE}}"
          observations: ["{{CONTENT}}"]
  fetch:
    tool: open_nodes
    arguments:
      names: ["{{SOURCE_ID}}"]
    result: &entities "json.entities[].{source_id: name, title: entityType, content: observations}"
  # It looks for the whole query as a substring, so a model has to search with few words.
  search:
    tool: search_nodes
    arguments:
      query: "{{QUERY}}"
    result: *entities
    complete: true
  delete:
    tool: delete_entities
    arguments:
      entityNames: ["{{SOURCE_ID}}"]
