"""The architecture of each family, from the configs of the two libraries that spaCy uses."""

from typing import Any, NamedTuple

from ...errors import Unsupported
from .architecture import Architecture, LayerNames

_CURATED_LAYER = LayerNames(
    ("mha.input",),
    "mha.output",
    "attn_output_layernorm",
    "ffn.intermediate",
    "ffn.output",
    "ffn_output_layernorm",
)
_BERT_LAYER = LayerNames(
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT_LAYER = LayerNames(
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)


class CuratedFamily(NamedTuple):
    """Where its parts are in the encoder's module."""

    embeddings: str = "embeddings"
    layer: str = "layers.{index}"
    counts_from_padding: bool = False


# By the start of their classes' names. CamemBERT and XLM-R are RoBERTa's classes.
CURATED = {
    "Albert": CuratedFamily(layer="groups.{group}.group_layers.0"),
    "Bert": CuratedFamily(),
    "Roberta": CuratedFamily(embeddings="embeddings.inner", counts_from_padding=True),
}


# By the config's `model_type`: whether it counts positions from the padding.
HUGGING_FACE = dict.fromkeys(("bert", "distilbert"), False)
HUGGING_FACE |= dict.fromkeys(("roberta", "xlm-roberta", "camembert"), True)


def curated(name: str, **config: Any) -> Architecture:
    family, at = CURATED[name], f"curated_encoder.{CURATED[name].embeddings}."
    depth, groups = config["num_hidden_layers"], config.get("num_hidden_groups", 1)
    if groups < 1 or depth % groups:
        raise ValueError(f"{depth} layers do not make {groups} groups")
    places = [family.layer.format(index=i, group=i * groups // depth) for i in range(depth)]
    return Architecture(
        embeddings=at,
        embedding_norm=f"{at}layer_norm",
        layers=tuple(_CURATED_LAYER.under(f"curated_encoder.{place}.") for place in places),
        vocabulary=config["vocab_size"],
        max_positions=config["max_position_embeddings"],
        types=config["type_vocab_size"],
        embedding_width=config["embedding_width"],
        width=config["hidden_width"],
        inner_width=config["intermediate_width"],
        heads=config["num_attention_heads"],
        activation=config["hidden_act"],
        epsilon=config["layer_norm_eps"],
        padding_id=config["padding_idx"],
        counts_from_padding=family.counts_from_padding,
    )


def hugging_face(config: Any) -> Architecture:
    if config.model_type not in HUGGING_FACE:
        raise Unsupported(
            f"a transformer of type {config.model_type!r} needs PyTorch. The types that do not "
            f"are {', '.join(HUGGING_FACE)}."
        )
    for option in ("is_decoder", "output_attentions"):
        if getattr(config, option, False):
            raise Unsupported(f"a transformer with {option} needs PyTorch")
    if (positions := getattr(config, "position_embedding_type", None)) not in (None, "absolute"):
        raise Unsupported(f"a transformer with {positions!r} positions needs PyTorch")
    is_distilled = config.model_type == "distilbert"
    layer, stack = (_DISTILBERT_LAYER, "transformer") if is_distilled else (_BERT_LAYER, "encoder")
    return Architecture(
        embeddings="embeddings.",
        embedding_norm="embeddings.LayerNorm",
        layers=tuple(layer.under(f"{stack}.layer.{i}.") for i in range(config.num_hidden_layers)),
        vocabulary=config.vocab_size,
        max_positions=config.max_position_embeddings,
        types=0 if is_distilled else config.type_vocab_size,
        embedding_width=config.hidden_size,
        width=config.hidden_size,
        inner_width=config.hidden_dim if is_distilled else config.intermediate_size,
        heads=config.num_attention_heads,
        activation=config.activation if is_distilled else config.hidden_act,
        epsilon=1e-12 if is_distilled else config.layer_norm_eps,
        padding_id=config.pad_token_id,
        counts_from_padding=HUGGING_FACE[config.model_type],
        pooler=None if is_distilled else "pooler.dense",
    )
