# The public API. `__init__.py` reads these lines, and imports each name on first use.
from gda_core.errors import GdaError as GdaError
from gda_core.jobs.sweeps.api import sweep as sweep
from gda_core.methods.registry import list_methods as list_methods
from gda_core.plotting.export import save_figure as save_figure
from gda_core.runs.api import run as run
from gda_core.runs.datasets import inspect as inspect
from gda_core.runs.datasets import list_datasets as list_datasets
from gda_core.runs.datasets import load as load
from gda_core.runs.derived import controls as controls
from gda_core.runs.derived import tune as tune
from gda_core.runs.removal import clean as clean
from gda_core.runs.removal import delete_dataset as delete_dataset
from gda_core.runs.run_files import open_run as open_run
from gda_core.runs.run_files import save as save
from gda_core.runs.store import Store as Store
from gda_core.runs.tables import embeddings_table as embeddings_table
from gda_core.runs.tables import mixture_parameters as mixture_parameters
from gda_core.runs.tables import samples_table as samples_table
from gda_core.studies.bound import bound as bound
from gda_core.studies.compare import compare as compare
from gda_core.studies.compare import comparison_report as comparison_report
from gda_core.studies.compare import reproduce as reproduce
from gda_core.studies.decode import decode as decode
from gda_core.studies.fit import fit as fit
from gda_core.studies.influence import influence as influence
from gda_core.studies.predict import export_model as export_model
from gda_core.studies.predict import load_model as load_model
from gda_core.studies.predict import predict as predict
from gda_core.studies.sharing import export_bundle as export_bundle
from gda_core.studies.sharing import figure as figure
from gda_core.studies.sharing import import_bundle as import_bundle
from gda_core.studies.sharing import save_report as save_report
from gda_core.studies.shift import shift as shift

__version__: str
__all__: list[str]
