from evofeat.formula.postfix import Tokens


def simplify(tokens: Tokens) -> Tokens:
    return tokens
