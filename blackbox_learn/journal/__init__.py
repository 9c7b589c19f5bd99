"""The journal of a run: every answer that the system gave, so that the run can be continued."""

from blackbox_learn.journal.file import beside, discard, example_replies
from blackbox_learn.journal.replay import Journalled

__all__ = ["Journalled", "beside", "discard", "example_replies"]
