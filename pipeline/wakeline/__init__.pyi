from . import api as api
from .errors import WakelineError as WakelineError
from .notebook.controller import Controller as Controller
from .notebook.controller import load as load
from .notebook.demonstrations import Demonstrations as Demonstrations
from .notebook.evaluation import Evaluation as Evaluation
from .notebook.recordings import Recordings as Recordings
from .notebook.recordings import read as read
