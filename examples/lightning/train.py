"""Classify handwritten digits with Lightning."""

import argparse

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from sklearn.datasets import load_digits
from torch.utils.data import DataLoader, TensorDataset

import tunery

images, labels = map(torch.tensor, load_digits(return_X_y=True))
TRAINING = DataLoader(TensorDataset(images[:1400].float() / 16, labels[:1400]), 32, shuffle=True)
VALIDATION = DataLoader(TensorDataset(images[1400:].float() / 16, labels[1400:]), 128)


class Classifier(lightning.LightningModule):
    def __init__(self, lr, width):
        super().__init__()
        self.save_hyperparameters()
        self.net = torch.nn.Sequential(
            torch.nn.Linear(64, width), torch.nn.ReLU(), torch.nn.Linear(width, 10)
        )

    def training_step(self, batch):
        return torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])

    def validation_step(self, batch):
        self.log("val_loss", torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1]))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), self.hparams.lr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=1e-3)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=50)
    options = parser.parse_args()

    callbacks = [ModelCheckpoint(monitor="val_loss")]
    callbacks.append(tunery.callbacks.LightningCallback())  # The added line.
    trainer = lightning.Trainer(max_epochs=options.epochs, callbacks=callbacks)
    trainer.fit(Classifier(options.lr, options.width), TRAINING, VALIDATION)
