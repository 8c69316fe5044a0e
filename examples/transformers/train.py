"""Train a small BERT to tell whether most of a sequence's tokens are low ones. It downloads nothing."""

import torch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
    set_seed,
)

import tunery

tokens = torch.randint(2, 30, (640, 11), generator=torch.Generator().manual_seed(0))
examples = [{"input_ids": each, "labels": int((each < 16).sum() > 5)} for each in tokens]
TRAINING, VALIDATION = examples[:512], examples[512:]

if __name__ == "__main__":
    [arguments] = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    set_seed(arguments.seed)
    size = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = BertForSequenceClassification(BertConfig(vocab_size=30, **size))

    trainer = Trainer(model, arguments, train_dataset=TRAINING, eval_dataset=VALIDATION)
    trainer.add_callback(tunery.callbacks.TransformersCallback())  # The added line.
    trainer.train()
    trainer.save_model()
