"""The architecture of each family, from the configs of the two libraries that spaCy uses."""

from typing import Any

from .architecture import Architecture, EmbeddingNames, LayerNames, Unsupported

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
_HUGGING_FACE_TYPES = ("bert", "roberta", "xlm-roberta", "distilbert")


def curated(
    family: str,
    *,
    embedding_width: int,
    hidden_width: int,
    intermediate_width: int,
    num_attention_heads: int,
    num_hidden_layers: int,
    hidden_act: str,
    vocab_size: int,
    type_vocab_size: int,
    max_position_embeddings: int,
    layer_norm_eps: float,
    padding_idx: int,
    num_hidden_groups: int = 1,
    **for_training: Any,
) -> Architecture:
    """`family` is "Albert", "Bert" or "Roberta". CamemBERT and XLM-R are the last."""
    places = [f"layers.{index}" for index in range(num_hidden_layers)]
    if family == "Albert":
        if num_hidden_groups < 1 or num_hidden_layers % num_hidden_groups:
            raise ValueError(f"{num_hidden_layers} layers do not make {num_hidden_groups} groups")
        repeats = num_hidden_layers // num_hidden_groups
        places = [f"groups.{index // repeats}.group_layers.0" for index in range(num_hidden_layers)]
    at = "curated_encoder.embeddings." + "inner." * (family == "Roberta")
    return Architecture(
        embeddings=EmbeddingNames(
            at + "word_embeddings",
            at + "position_embeddings",
            at + "token_type_embeddings",
            at + "layer_norm",
            at + "projection" if embedding_width != hidden_width else None,
        ),
        layers=tuple(_CURATED_LAYER.under(f"curated_encoder.{place}.") for place in places),
        vocabulary=vocab_size,
        max_positions=max_position_embeddings,
        types=type_vocab_size,
        embedding_width=embedding_width,
        width=hidden_width,
        inner_width=intermediate_width,
        heads=num_attention_heads,
        activation=hidden_act,
        epsilon=layer_norm_eps,
        padding_id=padding_idx,
        counts_from_padding=family == "Roberta",
    )


def hugging_face(config: Any) -> Architecture:
    if config.model_type not in _HUGGING_FACE_TYPES:
        raise Unsupported(
            f"a transformer of type {config.model_type!r} needs PyTorch. The types that do not "
            f"are {', '.join(_HUGGING_FACE_TYPES)}."
        )
    for option in ("is_decoder", "output_attentions"):
        if getattr(config, option, False):
            raise Unsupported(f"a transformer with {option} needs PyTorch")
    if (positions := getattr(config, "position_embedding_type", None)) not in (None, "absolute"):
        raise Unsupported(f"a transformer with {positions!r} positions needs PyTorch")
    is_distilled = config.model_type == "distilbert"
    layer, place = (_DISTILBERT_LAYER, "transformer") if is_distilled else (_BERT_LAYER, "encoder")
    return Architecture(
        embeddings=EmbeddingNames(
            "embeddings.word_embeddings",
            "embeddings.position_embeddings",
            None if is_distilled else "embeddings.token_type_embeddings",
            "embeddings.LayerNorm",
        ),
        layers=tuple(layer.under(f"{place}.layer.{i}.") for i in range(config.num_hidden_layers)),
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
        counts_from_padding=config.model_type.endswith("roberta"),
        pooler=None if is_distilled else "pooler.dense",
    )
