"""Classify handwritten digits with Keras. The argument is a YAML file of settings."""

import sys
from pathlib import Path

import keras
import yaml
from sklearn.datasets import load_digits

import tunery

images, labels = load_digits(return_X_y=True)
TRAINING, VALIDATION = (images[:1400] / 16, labels[:1400]), (images[1400:] / 16, labels[1400:])

if __name__ == "__main__":
    config = yaml.safe_load(Path(sys.argv[1]).read_text())
    model = keras.Sequential([keras.layers.Dense(config["model"]["width"], "relu"), keras.layers.Dense(10)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(config["optimizer"]["lr"]), loss)

    callbacks = [keras.callbacks.ModelCheckpoint("checkpoints/best.keras", save_best_only=True)]
    callbacks.append(tunery.callbacks.KerasCallback())  # The added line.
    model.fit(*TRAINING, epochs=config["epochs"], validation_data=VALIDATION, callbacks=callbacks)
