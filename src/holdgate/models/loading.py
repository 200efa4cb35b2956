"""From a sealed set of files to a model that predicts."""

from holdgate.errors import HoldgateError, describe
from holdgate.models.formats import model_format
from holdgate.models.model import Model
from holdgate.models.own_code import OwnCode
from holdgate.models.unsealed_code import find_unsealed, refuse_changed_code
from holdgate.store.seal import CODE, SealedModel
from holdgate.store.version import Version


def open_version(version: Version) -> Model:
    return load_model(SealedModel.read(version.folder, version.seal), version.version)


def load_model(sealed: SealedModel, version: int | None = None) -> Model:
    card = sealed.card
    code = OwnCode(find_unsealed(card.unsealed_code) if card.unsealed_code else sealed.files.get(CODE, b""))
    try:
        with code.importable():
            estimator = model_format(card.model_format).load(sealed.files[f"model.{card.model_format}"], card.trust)
            if card.unsealed_code:
                refuse_changed_code(card.unsealed_code.hashes)
    except HoldgateError:
        raise
    except Exception as error:
        raise HoldgateError(f"the model does not load ({describe(error)}). {card.saved_with}") from error
    return Model(estimator, card, version)
