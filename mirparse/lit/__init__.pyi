from .errors import UpdateError as UpdateError
from .llc import Llc as Llc
from .settled import Settled as Settled
from .settling import settle_text as settle_text
from .verdicts import Test as Test
