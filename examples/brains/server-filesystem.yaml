# A folder, through npm install -g @modelcontextprotocol/server-filesystem.
# Set BRAIN_FOLDER to the absolute path of a folder that exists.
brain:
  command: [mcp-server-filesystem, "${BRAIN_FOLDER}"]
  # It has no tool that deletes. Every planted file stays, and is listed after the run.
  leave_documents: true
  ingest:
    tool: write_file
    arguments:
      path: "{{SOURCE_ID}}.md"
      content: "# {{TITLE}}\n\n{{CONTENT}}"
  fetch:
    tool: read_text_file
    arguments:
      path: "{{SOURCE_ID}}.md"
  # It searches names, not text, and answers with one path a line.
  search:
    tool: search_files
    arguments:
      path: .
      pattern: "*{{QUERY}}*"
    result: "lines[?ends_with(@, '.md')].{source_id: @}"
    complete: true
    probe: "{{SOURCE_ID}}"
  source_id_pattern: '([^/\\]+)\.md$'
