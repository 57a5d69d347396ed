"""What the assay command and Dask's client say to each other. harness/cluster/messages.hpp explains the fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    address: str
    jobs: int
    path: list[str]
    scratch: str
    cwd: str
    out: str
    program: str
    folders: list[str]
    tables: list[str]
    options: list[str]
    settings: dict[str, str]
    places: dict[str, str]
    setting_names: str


@dataclass(frozen=True)
class Task:
    files: list[str]
    suites: list[str]
    tests: str


@dataclass(frozen=True)
class Waiting:
    address: str


@dataclass(frozen=True)
class Connected:
    threads: int


@dataclass(frozen=True)
class Returned:
    index: int
    worker: str
    folder: str
