using System.Collections.Generic;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>One node of the tree as it was written: Dafny's node, the tokens that it covers, and its parts.</summary>
class Branch(string kind, string role, INode node, Source source, int first, int last) {
  public readonly string Kind = kind;
  public string Role = role;
  /// <summary>Null for a clause, which Dafny has no node for.</summary>
  public readonly INode Node = node;
  public readonly Source Source = source;
  public int First = first, Last = last;
  public List<Branch> Parts = [];

  public string TokenAt(int index) => index >= 0 && index < Source.Tokens.Count ? Source.Tokens[index].val : "";

  /// <summary>Its tokens, less those of some branches under it, which are given in source order.</summary>
  public IEnumerable<Token> TokensOutside(IEnumerable<Branch> gaps) {
    var index = First;
    foreach (var gap in gaps) {
      for (; index < gap.First; index++) {
        yield return Source.Tokens[index];
      }
      index = gap.Last + 1;
    }
    for (; index <= Last; index++) {
      yield return Source.Tokens[index];
    }
  }

  public Branch With(INode node, IEnumerable<Branch> parts) => new(Kind, Role, node, Source, First, Last) { Parts = [.. parts] };
}
