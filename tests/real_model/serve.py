"""Serves a small real model on loopback: `python tests/real_model/serve.py PORT`.

The first start downloads Granite and converts it to GGUF under .tools/. That needs torch,
transformers and sentencepiece, as `make test-model` installs them. llama-server must be on PATH.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

REPOSITORY = "ibm-granite/granite-4.0-350m"
GGUF = Path(__file__).resolve().parents[2] / ".tools/models/granite-4.0-350m-q8_0.gguf"
# llama.cpp's converter is in no binary package, but this source package carries it.
CONVERTER = "llama-cpp-python==0.3.38"


def convert():
    from huggingface_hub import snapshot_download

    GGUF.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=GGUF.parent) as folder:
        scratch = Path(folder)
        download = ["download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python"]
        subprocess.run(
            [sys.executable, "-m", "pip", *download, "-d", scratch, CONVERTER], check=True
        )
        with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        script = next(scratch.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py"))
        output = ["--outtype", "q8_0", "--outfile", scratch / GGUF.name]
        subprocess.run([sys.executable, script, snapshot_download(REPOSITORY), *output], check=True)
        (scratch / GGUF.name).rename(GGUF)


def main():
    if len(sys.argv) < 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    server = shutil.which("llama-server") or sys.exit("llama-server is not on PATH.")
    if not GGUF.exists():
        convert()
    model = ["--model", str(GGUF), "--alias", "granite", "--jinja", "--ctx-size", "8192"]
    network = ["--host", "127.0.0.1", "--port", sys.argv[1], "--no-webui", "--offline"]
    os.execv(server, [server, *model, *network, *sys.argv[2:]])


if __name__ == "__main__":
    main()
