"""Prints where a part of mgpu is installed."""

import argparse

from ._files import PARTS, path

parser = argparse.ArgumentParser(prog="python -m mgpu", description=__doc__)
parser.add_argument("part", choices=PARTS)
print(path(parser.parse_args().part))
