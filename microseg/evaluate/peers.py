"""Other segmenters, each with its default model."""

import logging
from collections.abc import Callable

from microseg.errors import MicrosegError

Cut = Callable[[str], list[str]]


def _jieba() -> Cut:
    import jieba

    jieba.setLogLevel(logging.ERROR)
    cut: Cut = jieba.Tokenizer().lcut
    return cut


def _rjieba() -> Cut:
    import rjieba

    cut: Cut = rjieba.cut
    return cut


def _wapic() -> Cut:
    import wapic

    cut: Cut = wapic.Segmenter().segment
    return cut


def _pkuseg() -> Cut:
    import spacy_pkuseg

    cut: Cut = spacy_pkuseg.pkuseg().cut
    return cut


PEERS = {"jieba": _jieba, "rjieba": _rjieba, "wapic": _wapic, "pkuseg": _pkuseg}


def load_peer(name: str) -> Cut:
    try:
        return PEERS[name]()
    except ImportError:
        raise MicrosegError(f"the peer {name} is not installed: install microseg with its [bench] extra") from None
    except OSError as error:
        raise MicrosegError(f"the peer {name} could not get its model ({type(error).__name__})") from None
