"""Until nothing imports it from here."""

from truss.measures.bands.measures import BandEnergy as BandEnergy
