from .command import Command as Command
from .command import Event as Event
from .controller import Controller as Controller
from .controller import Report as Report
from .controller import load as load
from .limits import Limits as Limits
from .states import States as States
