"""Fuzzes `tunery init --from`: python fuzz/sweep.py -max_total_time=300 CORPUS_FOLDER

Seed the folder with sweeps. Any bytes must give a manifest that is one YAML document, or a refusal.
"""

import sys

import atheris

with atheris.instrument_imports(include=["tunery"]):
    from tunery.errors import InvalidInput
    from tunery.spec.files.sweep.translation import translate_sweep
    from tunery.spec.files.yaml_reader import read_documents


def check(content):
    try:
        manifest, _ = translate_sweep(content, "sweep.yaml")
    except InvalidInput:
        return
    [(_, document)] = read_documents(manifest).documents
    assert list(document) == ["apiVersion", "kind", "metadata", "spec"]


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
