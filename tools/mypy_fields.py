"""A mypy plugin that checks `**changes: FieldsOf[R]` against the fields of the record R."""

from collections.abc import Callable

from mypy.expandtype import expand_type_by_instance
from mypy.nodes import ARG_NAMED_OPT, ARG_STAR2, FuncDef, Var
from mypy.plugin import AttributeContext, Plugin
from mypy.types import CallableType, Instance, Type, TypeVarType, get_proper_type

MARKER = "paneward.core.model.record.FieldsOf"


class FieldsPlugin(Plugin):
    # The hook for method signatures would be the natural one, but it is not called on a value of a type variable.
    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        return _with_fields if fullname.startswith("paneward.") else None


def _with_fields(context: AttributeContext) -> Type:
    signature = get_proper_type(context.default_attr_type)
    if not (isinstance(signature, CallableType) and signature.arg_kinds[-1:] == [ARG_STAR2]):
        return context.default_attr_type
    marker = get_proper_type(signature.arg_types[-1])
    if not (isinstance(marker, Instance) and marker.type.fullname == MARKER):
        return signature
    record = get_proper_type(marker.args[0])
    record = get_proper_type(record.upper_bound) if isinstance(record, TypeVarType) else record
    assert isinstance(record, Instance)
    constructor = record.type.get_method("__init__")
    names = constructor.arg_names[1:] if isinstance(constructor, FuncDef) else []
    fields = {
        name: expand_type_by_instance(field.type, record)
        for name in filter(None, names)
        if isinstance(field := record.type[name].node, Var) and field.type
    }
    return signature.copy_modified(
        arg_types=[*signature.arg_types[:-1], *fields.values()],
        arg_kinds=[*signature.arg_kinds[:-1], *[ARG_NAMED_OPT] * len(fields)],
        arg_names=[*signature.arg_names[:-1], *fields],
    )


def plugin(_version: str) -> type[Plugin]:
    return FieldsPlugin
