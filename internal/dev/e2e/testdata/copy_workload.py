"""A cell for TestSoakCopies: rounds of work with threads, files and random numbers."""

import hashlib
import importlib.util
import logging
import os
import random
import signal
import sqlite3
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
signals = []
signal.signal(signal.SIGCHLD, lambda *_: signals.append("SIGCHLD"))
of_thread = threading.local()
of_thread.folder = tempfile.TemporaryDirectory(dir=".")


def numbers(generator):
    matrix = generator.random((200, 200))
    product = matrix @ matrix  # BLAS threads
    clusters = KMeans(3, n_init=1, max_iter=3, random_state=0).fit(product[:, :8].repeat(10, 0))
    values = [float(product.sum()), int(clusters.labels_.sum()), random.random()]  # OpenMP
    if torch:
        weights = torch.rand(200, 200, requires_grad=True)
        (weights @ weights).tanh().mul(weights).sum().backward()
        values.append(float(weights.grad[0, 0]))
    return values


def work(name, is_done):
    """Return the number of rounds, and a digest of all that they computed and wrote."""
    random.seed(0)
    generator = np.random.default_rng(0)
    if torch:
        torch.manual_seed(0)
    logger = logging.Logger(name)
    logger.addHandler(logging.FileHandler(f"{name}.log"))
    logger.addHandler(logging.StreamHandler(sys.stdout))
    database = sqlite3.connect(f"{name}.db")
    database.executescript("pragma synchronous = off; create table rounds (n, text)")
    history = []
    with open(f"{name}.txt", "w") as file:
        while not is_done(len(history)):
            history.append(numbers(generator))
            file.write(f"{history[-1]}\n")  # buffered, so a copy holds part of it
            with database:
                database.execute(
                    "insert into rounds values (?, ?)", (len(history), str(history[-1]))
                )
            if len(history) % 20 == 0:
                logger.info("round %d: %s", len(history), history[-1])
    written = [Path(f"{name}.{kind}").read_text() for kind in ("txt", "log")]
    rows = database.execute("select * from rounds").fetchall()
    facts = history, written, rows, signals, os.path.isdir(of_thread.folder.name)
    return len(history), hashlib.sha256(repr(facts).encode()).hexdigest()
