"""The layout and the effort of the model for numbers, as fields of a payload's head."""

from kt_coder.errors import CorruptError
from kt_coder.models.numbers.layout import DTYPES, MAX_CHANNELS, MAX_GROUPS, Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.segments.fields import Fields

BLANK_NUMBERS = Numbers(Layout(DTYPES[0]), Effort(Method.SHAPED))


def code_numbers(fields: Fields, given: Numbers) -> Numbers:
    old = given.layout
    layout = Layout(DTYPES[fields.within(DTYPES.index(old.dtype), range(len(DTYPES)), "a dtype")])
    if fields.flag(old.channels > 1):
        channels = fields.within(old.channels, range(2, MAX_CHANNELS + 1), "channels")
        layout = layout._replace(channels=channels)
    if row := fields.number(old.row):
        layout = layout._replace(row=row, plane=fields.number(old.plane))
    return Numbers(layout, _code_effort(fields, given.effort, layout))


def _code_effort(fields: Fields, given: Effort, layout: Layout) -> Effort:
    method = Method(fields.within(given.method, range(len(Method)), "a method"))
    if method is Method.SCATTERED and not layout.is_float:
        raise CorruptError(f"values of the dtype {layout.dtype} cannot be scattered floats")
    if method is Method.SCATTERED:
        return Effort(method)
    return Effort(
        method,
        fields.within(given.groups, range(1, MAX_GROUPS + 1), "the groups of inputs"),
        fields.within(given.lesson_every, range(1, 17), "the pace of lessons"),
        fields.within(given.solve_bits, range(3, 11), "the pace of solutions"),
        fields.within(given.memory_bits, range(1, 9), "the memory"),
    )
