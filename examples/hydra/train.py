"""Classify handwritten digits, with settings from Hydra. It knows nothing of Tunery."""

import logging
from pathlib import Path

import hydra
import joblib
from hydra.core.hydra_config import HydraConfig
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

images, labels = load_digits(return_X_y=True)
TRAINING, VALIDATION = (images[:1400] / 16, labels[:1400]), (images[1400:] / 16, labels[1400:])


def validation_loss(model):
    return log_loss(VALIDATION[1], model.predict_proba(VALIDATION[0]))


@hydra.main(config_path=".", config_name="config", version_base=None)
def main(config):
    model = MLPClassifier(list(config.model.layers), learning_rate_init=config.optimizer.lr, batch_size=4)
    for epoch in range(1, config.epochs + 1):
        model.partial_fit(*TRAINING, classes=range(10))
        joblib.dump(model, Path(HydraConfig.get().runtime.output_dir, f"epoch-{epoch}.joblib"))
        logging.info("epoch %d val_loss: %.6g", epoch, validation_loss(model))


if __name__ == "__main__":
    main()
