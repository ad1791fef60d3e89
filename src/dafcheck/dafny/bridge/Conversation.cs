using System;
using System.Security.Cryptography;
using System.Text;
using Microsoft.Boogie;

namespace DafCheck;

/// <summary>
/// What Boogie says to Z3. It is held back until an answer is needed, so that a query whose answer is
/// known never reaches Z3. A query runs from a reset to the first `check-sat`.
/// </summary>
/// <param name="setting">What Z3's answer depends on besides the query: its version and its options.</param>
class Conversation(string setting) {
  readonly StringBuilder unsent = new();
  readonly IncrementalHash hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
  bool asked, followsReset, settled;

  /// <summary>Is given each query's hash, and says whether Z3 can be spared it.</summary>
  public Func<string, bool> IsSettled { get; set; }

  public void Say(string command) {
    if (command == "(reset)") {
      if (asked) {
        unsent.Clear();
      }
      (asked, followsReset, settled) = (false, true, false);
      hash.GetHashAndReset();
      Hash(setting);
    }
    unsent.Append(command).Append('\n');
    // The limit is left out, so that a proof serves under every limit that it fits in.
    if (followsReset && !IsResourceLimit(command)) {
      Hash(command);
    }
  }

  /// <param name="solve">Gives Z3 the commands that it has not had, and returns its last response.</param>
  public SExpr Ask(string request, Func<string, SExpr> solve) {
    Say(request);
    if (followsReset && request == "(check-sat)") {
      (asked, followsReset) = (true, false);
      settled = IsSettled(Convert.ToHexString(hash.GetHashAndReset()).ToLowerInvariant());
    }
    if (settled) {
      // These end Boogie's questions soonest. The verifier throws away what Boogie concludes from them.
      return request == "(check-sat)" ? new SExpr("unsat")
        : request == "(get-info :rlimit)" ? new SExpr(":rlimit", new SExpr("0")) : new SExpr("");
    }
    var commands = unsent.ToString();
    unsent.Clear();
    return solve(commands);
  }

  static bool IsResourceLimit(string command) =>
    command.StartsWith("(set-option :rlimit ", StringComparison.Ordinal) && command.IndexOf(')') == command.Length - 1;

  void Hash(string command) {
    hash.AppendData(Encoding.UTF8.GetBytes(command));
    hash.AppendData("\n"u8);
  }
}
