from ensemble.core.mail.messages import describe_state
from ensemble.dashboard import glance
from ensemble.store.mail.tasks import list_tasks


def read_tasks(ledger):
    return ledger.project.store.read(list_tasks)


def outline_tasks(ledger):
    return [(one["to"], describe_state(one), one["body"]) for one in read_tasks(ledger)]


def list_files(ledger, message_id):
    return [one["path"] for one in ledger.show(message_id)["files"]]


def list_needs(ledger):
    return [(need["kind"], need["agent"]) for need in glance.list_needs(ledger.project)]


def find_holders(project, text):
    """Name the ledger's files that hold this text."""
    paths = (one for one in project.folder.rglob("*") if one.is_file())
    return [one.parent.name for one in paths if text.encode() in one.read_bytes()]
