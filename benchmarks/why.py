"""Writes `ask`'s open answers to 20 why-questions, to be read beside their photos.

The questions are model-written, for photos drawn at random from `places`, before any was asked.
"""

from benchmarks.harness import DATA, publish
from photolore.datasets.questions import Question
from photolore.reasoning import Reasoner

QUESTIONS = {
    "ccnpkinfhgfj": "Why is the figure on a pedestal?",
    "ocfafkglmbkf": "Why are the hedges so neat?",
    "hlaadoeheapb": "Why is the crowd gathered?",
    "bbcdncbhcbad": "Why is the valley so dark?",
    "aafnbmenpodk": "Why are the two people standing on the steps?",
    "lecfkpdoaggl": "Why is the peak hard to see?",
    "jiibpjldjnkh": "Why are there puddles?",
    "iakdgddecmlk": "Why are the kayaks stacked?",
    "odhfcdpklkmd": "Why are the buildings lit up?",
    "floamgoanlhj": "Why might passers-by stop here?",
    "cifjfpigcahn": "Why are people on the slope?",
    "hnfnejoaejpi": "Why are the people only silhouettes?",
    "mhobhkhaoiaj": "Why is he wearing goggles?",
    "mbkaljmoialk": "Why are there so many dials?",
    "hgaapghedolh": "Why is the man raising his arm?",
    "ikiildmpeaba": "Why are the boxes laid out in rows?",
    "bfbeiopbgahc": "Why is the window so colourful?",
    "fnbdlhdglkfb": "Why is there green light in the sky?",
    "kofjahmamhbg": "Why are so many boats here?",
    "pdccmecffbgb": "Why is it dangerous to stand here?",
}

if __name__ == "__main__":
    photos = DATA / "places" / "photos"
    questions = [Question(photos / f"{name}.jpg", text) for name, text in QUESTIONS.items()]
    answers = Reasoner().ask_many(questions)
    publish(
        "why",
        [
            {
                "photo": q.photo.name,
                "question": q.text,
                "answer": a.answer,
                "rationale": a.rationale,
            }
            for q, a in zip(questions, answers, strict=True)
        ],
    )
