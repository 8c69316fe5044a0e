"""Build the network that ENAS suggests, train it on digits, and print its validation accuracy."""

import argparse
import json

import numpy as np
from network import Classifier, Convolution, Pooling, batches, digits, loss_derivative


class Network:
    """Each layer reads the one before it, joined along the channels with those that its skip bits name.

    Output 0 is the image and output n is that of layer n, so bit n of a row stands for output n.
    """

    def __init__(self, architecture, config):
        height, width, image_channels = config["input_sizes"]
        channels = [image_channels]
        self.layers = []
        for index, (operation, *skips) in enumerate(architecture):
            sources = [index, *np.flatnonzero(skips)]
            layer = build(config["embedding"][str(operation)], sum(channels[each] for each in sources))
            self.layers.append((layer, sources))
            channels.append(layer.channels)
        self.classifier = Classifier(height * width * channels[-1], config["output_sizes"][0])

    def __call__(self, images):
        self.outputs = [images]
        for layer, sources in self.layers:
            self.outputs.append(layer(np.concatenate([self.outputs[each] for each in sources], axis=-1)))
        return self.classifier(self.outputs[-1])

    def backward(self, derivative):
        by_output = [np.zeros_like(each) for each in self.outputs[:-1]]
        by_output.append(self.classifier.backward(derivative))
        for layer, sources in reversed(self.layers):
            joined = layer.backward(by_output.pop())
            ends = np.cumsum([self.outputs[each].shape[-1] for each in sources])
            for source, part in zip(sources, np.split(joined, ends[:-1], axis=-1), strict=True):
                by_output[source] += part


def build(operation, channels_in):
    settings = operation["opt_params"]
    if operation["opt_type"] == "convolution":
        return Convolution(settings["filter_size"], channels_in, settings["num_filter"])
    return Pooling(settings["kind"], 3, channels_in)


def single_quoted_json(text):
    return json.loads(text.replace("'", '"'))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--architecture", type=single_quoted_json, required=True)
    parser.add_argument("--nn-config", type=single_quoted_json, required=True)
    options = parser.parse_args()

    training, (images, labels) = digits()
    network = Network(options.architecture, options.nn_config)
    for _ in range(3):
        for batch_images, batch_labels in batches(*training):
            network.backward(loss_derivative(network(batch_images), batch_labels))
        print(f"accuracy={np.mean(network(images).argmax(axis=1) == labels):.4f}", flush=True)


if __name__ == "__main__":
    main()
