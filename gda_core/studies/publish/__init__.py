"""The lessons, a map and its corruption as a static site."""

from gda_core.studies.publish.api import Site, publish
