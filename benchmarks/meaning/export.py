"""Compare the graph that `model install` builds with the original model in PyTorch.

    python -m benchmarks.meaning.export PYTHON

PYTHON is an interpreter with torch and transformers, which hippod itself does not need.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from hippod.config.settings import Settings
from hippod.meaning.models import MULTILINGUAL, choose
from hippod.meaning.vectors import Encoder, unit

_ORIGINAL = """
import json, sys, torch, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModel.from_pretrained(sys.argv[1]).eval()
def vector(text):
    tokens = tokenizer(text, truncation=True, max_length=128, return_tensors="pt")
    return model(**tokens).last_hidden_state[0].mean(0).tolist()
with torch.no_grad():
    json.dump([vector(text) for text in json.load(sys.stdin)], sys.stdout)
"""


def main() -> None:
    model = choose(Settings(), "de").model
    if model is None:
        sys.exit("Run `hippod model install` in a German or Chinese vault first.")
    sets = json.loads((Path(__file__).parents[1] / "data" / "meaning.json").read_bytes())
    texts = [text for pairs in sets.values() for pair in pairs for text in pair.values()]
    texts.append(" ".join(texts[::7]))  # longer than the model reads
    command = [sys.argv[1], "-c", _ORIGINAL, MULTILINGUAL]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
    ours = np.array(list(map(Encoder(model).encode, texts)))
    cosines = (ours * unit(np.array(theirs))).sum(axis=1)
    print(f"{len(texts)} texts: mean cosine {cosines.mean():.4f}, lowest {cosines.min():.4f}")


if __name__ == "__main__":
    main()
