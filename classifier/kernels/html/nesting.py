"""Measure the shapes that make a parser slow, before it meets them."""

# mypy: disable-error-code="assignment, no-any-return, return-value"

from typing import Any

import classifier.page.tags as tags
from classifier.kernels.html.syntax import (
    GT,
    LT,
    SLASH,
    Bytes,
    find,
    is_letter,
    name_at,
    peek,
    rare_step,
    role_of,
    step,
    tag_end,
)


@step
def _ends_unasked(open_role: int, role: int) -> bool:
    return open_role & tags.OPTIONAL_END != 0 and (open_role & tags.ITEM == 0 or role & tags.LIST != 0)


@rare_step
def copied(page: Bytes, table: tags.Roles, stack: Any) -> int:
    """An element counts as open until it is closed in proper order, so this errs on the high side."""
    depth = formatting = repeated = 0
    start = find(page, LT, 0)
    while start < len(page) and depth < len(stack):
        closing = peek(page, start + 1) == SLASH
        name = start + 1 + closing
        key, name_end = name_at(page, name)
        is_tag = is_letter(peek(page, name))
        end = tag_end(page, name_end) if is_tag else find(page, GT, start)
        role = role_of(table, key)
        top = depth - 1
        if role & tags.OPTIONAL_END or (closing and role & tags.BOX):
            while top >= 0 and stack[top, 0] != key and _ends_unasked(role_of(table, stack[top, 0]), role):
                top -= 1
        if top >= 0 and stack[top, 0] == key and (closing or (role & tags.OPTIONAL_END and top >= depth - 2)):
            depth, formatting = top, stack[top, 1]
        if not closing and not role & tags.VOID and is_tag:
            stack[depth, 0], stack[depth, 1] = key, formatting
            depth += 1
            formatting += end - start if role & tags.FORMATTING else 0
        repeated += 0 if role & tags.FORMATTING else formatting
        start = find(page, LT, end)
    return repeated if depth < len(stack) else -1
