"""Writes `ask`'s open answers to 20 why-questions, to be read beside their photos.

The questions are model-written, for photos drawn at random from `places`, before any was asked.
"""

from benchmarks.harness import DATA, publish
from photolore.datasets.questions import Question
from photolore.reasoning import Reasoner

QUESTIONS = {
    "amebfcefjldl": "Why are the cars moving slowly?",
    "nkcjinkeolah": "Why are they holding a banner?",
    "bhmjfnehdiod": "Why are they wearing wetsuits?",
    "nlpbkcdlnmpg": "Why is there so much smoke?",
    "hdojjfkjpdak": "Why should drivers slow down here?",
    "coabbolncbjl": "Why are the trees hard to see?",
    "gencehkppfmd": "Why is the rope coiled?",
    "malgeaajgkae": "Why do tourists come here?",
    "ienflkkalpad": "Why is the squirrel's head down?",
    "ffbmdklhknpg": "Why does this room look expensive?",
    "lleefjhphfeo": "Why is the water rippling?",
    "boljmkdkeeop": "Why are the animals in the field?",
    "nbjamlgbjfmj": "Why is the woman sitting among the bowls?",
    "dlkiooagoipg": "Why is the ground white?",
    "aaikkkhlpokb": "Why are there so many seats?",
    "gekfalfbkihb": "Why do most of the trees have no leaves?",
    "enfjoljlobbh": "Why would someone stop at this building?",
    "ijnckejbcakc": "Why is the leaf wet?",
    "fmaopbnmopdg": "Why should one step carefully here?",
    "ppfkfmidkkpn": "Why is the man wearing a tall hat?",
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
