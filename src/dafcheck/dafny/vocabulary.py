"""The kinds of node in Dafny's tree, and the roles that nodes play in their parents.

The values are the names of Dafny's own classes and fields, and a test checks them against Dafny.
Only the names that dafcheck uses are listed, so a node's kind or role may be none of these.
"""

from enum import StrEnum


class Kind(StrEnum):
    """What a node is."""

    # The bridge's own. Dafny has no class for a clause.
    ATTRIBUTE = "Attribute"
    CLAUSE = "Clause"
    FILE = "File"

    # Declarations.
    ABSTRACT_IMPORT = "AbstractModuleDecl"
    ABSTRACT_TYPE = "AbstractTypeDecl"
    CLASS = "ClassDecl"
    CODATATYPE = "CoDatatypeDecl"
    CONSTANT = "ConstantField"
    CONSTRUCTOR = "Constructor"
    DATATYPE = "IndDatatypeDecl"
    EXPORT = "ModuleExportDecl"
    FIELD = "Field"
    FUNCTION = "Function"
    GREATEST_LEMMA = "GreatestLemma"
    GREATEST_PREDICATE = "GreatestPredicate"
    IMPORT = "AliasModuleDecl"
    ITERATOR = "IteratorDecl"
    LEAST_LEMMA = "LeastLemma"
    LEAST_PREDICATE = "LeastPredicate"
    LEMMA = "Lemma"
    METHOD = "Method"
    MODULE = "LiteralModuleDecl"
    NEWTYPE = "NewtypeDecl"
    PREDICATE = "Predicate"
    SUBSET_TYPE = "SubsetTypeDecl"
    TRAIT = "TraitDecl"
    TWO_STATE_FUNCTION = "TwoStateFunction"
    TWO_STATE_LEMMA = "TwoStateLemma"
    TWO_STATE_PREDICATE = "TwoStatePredicate"
    TYPE_SYNONYM = "ConcreteTypeSynonymDecl"

    # Statements and their parts.
    ALLOCATE_ARRAY = "AllocateArray"
    ALLOCATE_CLASS = "AllocateClass"
    ASSERT = "AssertStmt"
    ASSIGN = "AssignStatement"
    ASSIGN_OR_RETURN = "AssignOrReturnStmt"
    ASSIGN_SUCH_THAT = "AssignSuchThatStmt"
    ASSUME = "AssumeStmt"
    BLOCK = "BlockStmt"
    BREAK_OR_CONTINUE = "BreakOrContinueStmt"
    BY_PROOF = "BlockByProofStmt"
    CALC = "CalcStmt"
    DIVIDED_BLOCK = "DividedBlockStmt"
    EXPECT = "ExpectStmt"
    FOR = "ForLoopStmt"
    FORALL_STATEMENT = "ForallStmt"
    GUARDED_CASE = "GuardedAlternative"
    HAVOC = "HavocRhs"
    HIDE_REVEAL = "HideRevealStmt"
    IF = "IfStmt"
    IF_CASE = "AlternativeStmt"
    LABEL = "LabeledStatement"
    MATCH_CASE = "NestedMatchCaseStmt"
    MATCH_STATEMENT = "NestedMatchStmt"
    MODIFY = "ModifyStmt"
    OPAQUE_BLOCK = "OpaqueBlock"
    PRINT = "PrintStmt"
    RETURN = "ReturnStmt"
    VAR = "VarDeclStmt"
    VAR_PATTERN = "VarDeclPattern"
    WHILE = "WhileStmt"
    WHILE_CASE = "AlternativeLoopStmt"
    YIELD = "YieldStmt"

    # Variables and patterns.
    BOUND_VARIABLE = "BoundVar"
    DISJUNCTIVE_PATTERN = "DisjunctivePattern"
    FORMAL = "Formal"
    LITERAL_PATTERN = "LitPattern"
    LOCAL_VARIABLE = "LocalVariable"
    NAME_PATTERN = "IdPattern"

    # Expressions.
    BINARY = "BinaryExpr"
    CALL = "ApplySuffix"
    CHAIN = "ChainingExpression"
    CHAR_LITERAL = "CharLiteralExpr"
    CONDITIONAL = "ITEExpr"
    CONVERSION = "ConversionExpr"
    DATATYPE_UPDATE = "DatatypeUpdateExpr"
    DATATYPE_VALUE = "DatatypeValue"
    DECREASES_TO = "DecreasesToExpr"
    DOT_NAME = "ExprDotName"
    EXISTS = "ExistsExpr"
    FORALL = "ForallExpr"
    FRESH = "FreshExpr"
    HINTED = "StmtExpr"
    LAMBDA = "LambdaExpr"
    LET = "LetExpr"
    LET_OR_FAIL = "LetOrFailExpr"
    LITERAL = "LiteralExpr"
    MAP_COMPREHENSION = "MapComprehension"
    MAP_DISPLAY = "MapDisplayExpr"
    MATCH = "NestedMatchExpr"
    MULTISET_DISPLAY = "MultiSetDisplayExpr"
    MULTISET_OF = "MultiSetFormingExpr"
    MULTI_SELECT = "MultiSelectExpr"
    NAME = "NameSegment"
    NEGATION = "NegationExpression"
    OLD = "OldExpr"
    PARENTHESES = "ParensExpression"
    SEQ_CONSTRUCTION = "SeqConstructionExpr"
    SEQ_DISPLAY = "SeqDisplayExpr"
    SEQ_SELECT = "SeqSelectExpr"
    SEQ_UPDATE = "SeqUpdateExpr"
    SET_COMPREHENSION = "SetComprehension"
    SET_DISPLAY = "SetDisplayExpr"
    STRING_LITERAL = "StringLiteralExpr"
    THIS = "ThisExpr"
    UNARY = "UnaryOpExpr"
    UNCHANGED = "UnchangedExpr"
    WILDCARD = "WildcardExpr"


class Role(StrEnum):
    """Which part of its parent a node is. The role of a clause is its keyword."""

    ATTRIBUTES = "Attributes"
    GENERICS = "TypeArgs"
    INPUTS = "Ins"
    OUTPUTS = "Outs"
    RESULT = "Result"  # A function's named result.
    FIELDS = "Formals"  # Of a datatype's constructor.
    CONSTRUCTORS = "Ctors"
    VARIABLE = "Var"
    CONSTRAINT = "Constraint"
    WITNESS = "Witness"
    DEFAULT = "DefaultValue"
    MEMBERS = "Members"
    BODY = "Body"
    BY_METHOD = "ByMethodBody"
    LOCALS = "Locals"
    TARGETS = "Lhss"  # The left sides of an assignment.
    VALUES = "Rhss"  # Its right sides.
    PATTERN = "LHS"
    LET_PATTERNS = "LHSs"
    LET_VALUES = "RHSs"
    DEFINITION = "Rhs"  # Of a constant.
    HEAD = "Lhs"  # What is called, or what stands before a dot.
    ARGUMENTS = "Args"  # Of a call.
    COMPONENTS = "Arguments"  # Of a tuple or a pattern.
    BOUND = "BoundVars"
    DOMAIN = "Domain"  # The `s` of `x <- s`.
    RANGE = "Range"
    KEY = "TermLeft"  # Of a map comprehension.
    TERM = "Term"
    TEST = "Test"
    GUARD = "Guard"
    THEN = "Thn"
    ELSE = "Els"
    SOURCE = "Source"
    CASES = "Cases"
    CASE_PATTERN = "Pat"
    OPERANDS = "Operands"
    PREFIX_LIMITS = "PrefixLimits"
    STATEMENT = "S"  # The hint in front of an expression.
    INNER = "E"  # Of a clause, a unary operator or parentheses.
    FIRST = "E0"  # The left operand, an index, or the start of a slice.
    SECOND = "E1"  # The right operand, or the end of a slice.
    EXPRESSION = "Expr"  # Of an `assert`, an `old` and their kin.
    COLLECTION = "Seq"
    ROOT = "Root"
    UPDATES = "Updates"
    FRAMED = "OriginalExpression"  # The object in a frame.
    HINTS = "Hints"  # Between the lines of a `calc`.
    PROOF = "Proof"  # The block after `by`.
    END = "End"
    REQUIRES = "requires"
    ENSURES = "ensures"
    MODIFIES = "modifies"
    READS = "reads"
    DECREASES = "decreases"
    INVARIANT = "invariant"
