using System;
using System.Collections.Generic;
using System.Text;
using Microsoft.Boogie;

namespace DafCheck;

/// <summary>
/// What Boogie says to Z3. It is held back until an answer is needed, so that a batch that Z3 has
/// just proved, word for word, is not proved again: samples for one task share most of their batches.
/// </summary>
class Conversation {
  /// <summary>Of remembered queries: a few hundred ordinary ones.</summary>
  const int MostCharacters = 4 << 20;

  /// <summary>For each query that was proved, the response to each request.</summary>
  readonly Dictionary<string, Dictionary<string, SExpr>> proofs = new();
  readonly Queue<string> oldestFirst = new();
  long characters;

  readonly StringBuilder unsent = new();
  /// <summary>Of the present query, which runs from a reset to the first request.</summary>
  Dictionary<string, SExpr> responses;

  public void Say(string command) {
    if (responses != null && command == "(reset)") {
      unsent.Clear();
      responses = null;
    }
    unsent.Append(command).Append('\n');
  }

  /// <param name="solve">Gives Z3 the commands that it has not had, and returns its last response.</param>
  public SExpr Ask(string request, Func<string, SExpr> solve) {
    Say(request);
    var query = responses == null ? unsent.ToString() : null;
    responses ??= proofs.GetValueOrDefault(query) ?? new();
    if ((query != null || request.StartsWith("(get-info")) && responses.TryGetValue(request, out var response)) {
      return response;
    }
    response = solve(query ?? unsent.ToString());
    unsent.Clear();
    if (query != null && response?.Name == "unsat") {
      Remember(query);
    } else if (responses.Count == 0) {
      return response;
    }
    return responses[request] = response;
  }

  void Remember(string query) {
    proofs[query] = responses;
    oldestFirst.Enqueue(query);
    for (characters += query.Length; characters > MostCharacters; characters -= oldestFirst.Dequeue().Length) {
      proofs.Remove(oldestFirst.Peek());
    }
  }
}
