# server-memory again, but the executor gets the server's own read tools, as they are.
brain:
  command: [mcp-server-memory]
  env:
    MEMORY_FILE_PATH: ${MEMORY_FILE_PATH}
  tools: [search_nodes, open_nodes]
  # Its replies are JSON records, none held back, so other fixtures can be cut out of them.
  one_at_a_time: false
  # These three are for planting, reading back and cleaning up.
  ingest:
    tool: create_entities
    arguments:
      entities: [{name: "{{SOURCE_ID}}", entityType: "{{TITLE}}", observations: ["{{CONTENT}}"]}]
  fetch:
    tool: open_nodes
    arguments: {names: ["{{SOURCE_ID}}"]}
    result: "json.entities[].{source_id: name, title: entityType, content: observations}"
  delete:
    tool: delete_entities
    arguments: {entityNames: ["{{SOURCE_ID}}"]}
