"""Graphs: the `Graph` type and the places one comes from."""

from alpine_core.graphs.blocksworld import blocksworld
from alpine_core.graphs.graph import Graph
from alpine_core.graphs.random import random_dag, random_digraph
from alpine_core.graphs.reading import GraphReading, read_graph

__all__ = ["Graph", "GraphReading", "blocksworld", "random_dag", "random_digraph", "read_graph"]
