"""A spaCy service that proves its own answers before it takes a request.

docs/how-to/serve.md says how to run it.
"""

import hashlib
import os
from typing import Annotated, Any

import spacy
from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

import thinc_endian_safe

MAX_CHARACTERS = 100_000

nlp = spacy.load(os.environ.get("PIPELINE", "en_core_web_sm"))
# A record inside the pipeline travels with it, and so is never that of an older one.
inside = nlp.path / "answers.record"
record = os.environ.get("RECORD", inside if inside.exists() else "answers.record")
thinc_endian_safe.require(nlp, record=record)

app = FastAPI()


@app.exception_handler(RequestValidationError)
def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
    # FastAPI's own answer repeats the input, and fails on NaN or a lone surrogate.
    faults = [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
    return JSONResponse({"detail": faults}, status_code=422)


@app.post("/entities")
def entities(text: Annotated[str, Body(embed=True, max_length=MAX_CHARACTERS)]) -> dict[str, Any]:
    doc = nlp(text)
    return {
        "entities": [{"text": each.text, "label": each.label_} for each in doc.ents],
        # It lets a caller compare two hosts down to the last bit.
        "tensor_digest": hashlib.sha256(doc.tensor.astype("<f4").tobytes()).hexdigest()[:16],
    }


@app.get("/status")
def status() -> JSONResponse:
    described = thinc_endian_safe.status()
    return JSONResponse(described, status_code=200 if described["ok"] else 503)
