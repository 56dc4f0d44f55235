"""Influence and engagement in plain Python, contact by contact, sharing no code with the product.

A board is a dict from square to piece letter. The benchmark times this too.
"""

from collections import namedtuple

RANK = {"p": 0, "n": 1, "b": 1, "r": 2, "q": 3, "k": 4}
STRAIGHT = [(0, 1), (1, 0), (0, -1), (-1, 0)]
DIAGONAL = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
STEPS = {"n": JUMPS, "b": DIAGONAL, "r": STRAIGHT, "q": STRAIGHT + DIAGONAL}
STEPS["k"] = STEPS["q"]
LINES = {
    (square, (x, y)): [
        square + n * (x + 8 * y)
        for n in range(1, 8)
        if 0 <= square % 8 + n * x < 8 and 0 <= square // 8 + n * y < 8
    ]
    for square in range(64)
    for x, y in STRAIGHT + DIAGONAL + JUMPS
}

Contact = namedtuple("Contact", "order start square step board advanced constrained")


def letters(board):
    return {square: piece.symbol() for square, piece in board.piece_map().items()}


def forward(letter):
    return 1 if letter.isupper() else -1


def friends(first, second):
    return first.isupper() == second.isupper()


def line(board, start, step, reach):
    squares = []
    for square in LINES[start, step][:reach]:
        squares.append(square)
        if square in board:
            break
    return squares


def attacks(board, start):
    letter = board[start]
    kind = letter.lower()
    steps = [(-1, forward(letter)), (1, forward(letter))] if kind == "p" else STEPS[kind]
    return [to for step in steps for to in line(board, start, step, 7 if kind in "brq" else 1)]


def pushes(board, start):
    letter = board[start]
    at_home = start // 8 == (1 if letter == "P" else 6)
    return line(board, start, (0, forward(letter)), 2 if at_home else 1)


def scan(board, start, step):
    letter = board[start]
    if letter not in "Pp":
        return line(board, start, step, 7 if letter in "BRQbrq" else 1)
    if step[0]:
        squares = line(board, start, step, 1)
        return [to for to in squares if to in board and not friends(board[to], letter)]
    return [to for to in pushes(board, start) if to not in board or friends(board[to], letter)]


def clear(contact):
    """The board and its advanced pawns after the blocker has made way; None if it is stuck."""
    board, square = contact.board, contact.square
    letter = board[square]
    without = {at: piece for at, piece in board.items() if at != square}
    deleted = without, contact.advanced - {square}
    targets = attacks(board, square)
    if any(to in board and not friends(board[to], letter) for to in targets):
        return deleted
    if letter not in "Pp":
        return deleted if any(to not in board for to in targets) else None
    free = [to for to in pushes(board, square) if to not in board]
    if not free:
        return None
    if contact.step[0]:
        return deleted
    return {**without, free[-1]: letter}, deleted[1] | {free[-1]}


def unsafe_squares(board, home):
    subject = board[home]
    cheapest, supported = {}, set()
    for square, letter in board.items():
        if not friends(letter, subject):
            for to in attacks(board, square):
                cheapest[to] = min(cheapest.get(to, 9), RANK[letter.lower()])
        elif square != home:
            supported.update(attacks(board, square))
    return {
        square
        for square, rank in cheapest.items()
        if rank < RANK[subject.lower()] or square not in supported or subject in "Kk"
    }


def contacts(board, home):
    subject, unsafe = board[home], unsafe_squares(board, home)
    steps = STEPS.get(subject.lower()) or [(x, forward(subject)) for x in (-1, 0, 1)]
    found = []

    def visit(order, board, start, directions, advanced, inherited):
        for step in directions:
            for square in scan(board, start, step):
                constrained = inherited or (square in unsafe and square not in advanced)
                contact = Contact(order, start, square, step, board, advanced, constrained)
                found.append(contact)
                if order == 3:
                    continue
                if square in board and friends(board[square], subject):
                    if after := clear(contact):
                        visit(order + 1, after[0], start, [step], after[1], constrained)
                elif board.get(square) not in ("K", "k"):
                    moved = {**board, square: subject}
                    del moved[start]
                    visit(order + 1, moved, square, steps, advanced, constrained)

    visit(1, board, home, steps, frozenset(), False)
    return found


def status(contact):
    occupant = contact.board.get(contact.square)
    if occupant is None:
        return "empty"
    if not friends(occupant, contact.board[contact.start]):
        return "enemy"
    return "friend_movable" if clear(contact) else "friend_stuck"


def diagrams(board, home):
    """The influence and engagement diagrams, each as a dict from square to mark."""
    orders, verdicts = {}, {}
    for contact in contacts(board, home):
        if contact.order < orders.get(contact.square, 4):
            orders[contact.square], verdicts[contact.square] = contact.order, []
        if contact.order == orders[contact.square]:
            verdicts[contact.square].append(contact.constrained)
    rule = any if board[home] in "Nn" else all
    influence = {square: str(order) for square, order in orders.items()}
    engagement = {at: "X" if rule(verdicts[at]) else mark for at, mark in influence.items()}
    influence[home] = engagement[home] = board[home]
    return influence, engagement


def score(board, home):
    worth = {"1": 1, "2": 0.5, "3": 0.25}
    return sum(worth.get(mark, 0) for mark in diagrams(board, home)[1].values())
