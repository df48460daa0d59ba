# A server that has brain_ingest, brain_fetch, brain_search and brain_delete needs only its address.
# Start this one with: brainsweep brain serve --http
brain:
  url: http://127.0.0.1:8765/mcp
  # headers:
  #   Authorization: Bearer ${BRAIN_TOKEN}
