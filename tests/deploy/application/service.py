"""An insurer's service in small. Each answer passes through every package that it asks for."""

import asyncio
import hashlib

import orjson
import pandas
from fastapi import FastAPI, Request, Response
from lxml import etree
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

KINDS = ["PERSON", "LOCATION", "DATE_TIME", "CREDIT_CARD", "IBAN_CODE"]
DESKS = {
    "Please block my card, I lost it.": "cards",
    "The card was declined at the till.": "cards",
    "The insurer did not pay the claim.": "claims",
    "I claim for water damage.": "claims",
}

engine = SpacyNlpEngine([{"lang_code": "en", "model_name": "en_claims"}])
analyzer = AnalyzerEngine(nlp_engine=engine)
router = make_pipeline(HashingVectorizer(n_features=512), LogisticRegression(tol=1e-10))
router.fit(list(DESKS), list(DESKS.values()))
app = FastAPI()


def answer(letter):
    text = etree.fromstring(letter).findtext("body")
    found = sorted(
        [each.start, each.end, each.entity_type, each.score]
        for each in analyzer.analyze(text, "en", entities=KINDS)
    )
    table = pandas.DataFrame(found, columns=["start", "end", "kind", "score"])
    tensor = engine.nlp["en"](text).tensor.astype("<f4")
    return orjson.dumps(
        {
            "found": found,
            "counts": table.groupby("kind").size().to_dict(),
            "desk": str(router.predict([text])[0]),
            # scikit-learn's sums are OpenBLAS's, whose last bits depend on the CPU.
            "certainty": round(float(router.predict_proba([text]).max()), 6),
            "tensor_digest": hashlib.sha256(tensor.tobytes()).hexdigest()[:16],
        }
    )


@app.post("/letters")
async def letters(request: Request):
    loop = type(asyncio.get_running_loop()).__module__
    return Response(answer(await request.body()), headers={"x-loop": loop})
