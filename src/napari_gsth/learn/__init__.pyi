from .autoencoder import TopologicalAutoencoder as TopologicalAutoencoder
from .diagrams import cubical_diagrams as cubical_diagrams
from .diagrams import rips_diagrams as rips_diagrams
from .diagrams import wasserstein as wasserstein
from .graphs import GraphClassifier as GraphClassifier
from .shapes import ShapeReconstructor as ShapeReconstructor
