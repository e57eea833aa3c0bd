"""A run as files for others: its figures by name, its report and its bundle."""

from gda_core.studies.sharing.bundles import (
    SUFFIXES,
    add_file,
    bundle_bytes,
    export_bundle,
    import_bundle,
)
from gda_core.studies.sharing.named_figures import FIGURES, figure, graphs_of
from gda_core.studies.sharing.receiving import add_bundle
from gda_core.studies.sharing.report import report_bytes, save_report, sentences
