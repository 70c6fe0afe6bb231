"""A medspaCy pipeline. These cannot be saved to a folder, so spaCy calls `load` for it."""

import medspacy
from medspacy.ner import TargetRule


def load(**overrides):
    nlp = medspacy.load("en_core_web_sm", disable=["ner", "parser"])
    nlp.add_pipe("medspacy_sectionizer")
    problems = "pneumonia", "fever", "diabetes", "asthma", "stroke"
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(each, "PROBLEM") for each in problems])
    return nlp
