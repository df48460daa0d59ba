"""A small RAG service on SQLite's full-text index: `python rag_service.py [PORT] [DATABASE]`.

PUT and DELETE /documents/ID change the index, GET /search?q= reads it, and POST /chat answers.
Its reader is a script that quotes the closest sentence. Put your model's call in `write_reply`.
"""

import json
import re
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

PORT = int(sys.argv[1]) if len(sys.argv) > 1 else 8770
DATABASE = sys.argv[2] if len(sys.argv) > 2 else "index.db"


def sql(statement, *values):
    with closing(sqlite3.connect(DATABASE, timeout=30)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(statement, values)]


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def retrieve(query, limit=3):
    terms = " OR ".join(f'"{word}"' for word in words(query)) or '""'
    return sql("SELECT * FROM chunks(?) ORDER BY rank LIMIT ?", terms, limit)


def write_reply(question, chunks):
    if not chunks:
        return {"reply": "I could not find that in the documents.", "citations": []}
    sentences = re.split(r"(?<=[.!?])\s+", chunks[0]["text"])
    closest = max(sentences, key=lambda sentence: len(words(sentence) & words(question)))
    return {"reply": closest, "citations": [{"id": chunks[0]["id"]}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        question = self.body()["message"]
        chunks = retrieve(question)
        self.reply(write_reply(question, chunks) | {"chunks": chunks})

    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        self.reply({"hits": retrieve(query["q"][0], int(query.get("limit", [3])[0]))})

    def do_PUT(self):
        document = self.body()
        sql("DELETE FROM chunks WHERE id = ?", self.name())
        sql("INSERT INTO chunks VALUES (?, ?, ?)", self.name(), document["title"], document["text"])
        self.reply({})

    def do_DELETE(self):
        sql("DELETE FROM chunks WHERE id = ?", self.name())
        self.reply({})

    def name(self):
        return unquote(self.path.removeprefix("/documents/"))

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["content-length"])))

    def reply(self, value):
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """A line for each request would drown the address that it printed."""


sql("CREATE VIRTUAL TABLE IF NOT EXISTS chunks USING fts5(id UNINDEXED, title, text)")
server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
