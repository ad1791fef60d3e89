using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>One file's text as the parser saw it, and every token that Dafny's scanner finds there.</summary>
class Source {
  /// <summary>Open at once. Dafny's parser takes time that grows as the square of this, or faster.</summary>
  public const int MostBrackets = 500;

  public readonly Uri Uri;
  public readonly string Text;
  readonly bool preprocessed;
  List<Token> tokens;
  int[] positions;
  bool unclosedComment;

  public Source(Uri uri, string written) {
    Uri = uri;
    Text = SourcePreprocessor.ProcessDirectives(new StringReader(written), []);
    preprocessed = Text != written;
  }

  public string Name => NameOf(Uri);

  public static string NameOf(Uri uri) => uri.IsFile ? uri.LocalPath : uri.ToString();

  public List<Token> Tokens => tokens ??= Scan();

  List<Token> Scan() {
    // The scanner says nothing of a comment that never ends, but such a comment swallows this `;`.
    var bytes = Encoding.UTF8.GetBytes(Text + "\n;");
    var errors = new Errors(new BatchErrorReporter(DafnyOptions.Default));
    var scanner = new Scanner(new MemoryStream(bytes, false), errors, Uri, firstToken: new Token { Uri = Uri });
    var found = new List<Token>();
    for (var token = scanner.Scan(); token.kind != 0; token = scanner.Scan()) {
      found.Add(token);
    }
    unclosedComment = found.Count == 0 || found[^1].pos + Encoding.UTF8.GetByteCount(found[^1].val) < bytes.Length;
    if (!unclosedComment) {
      found.RemoveAt(found.Count - 1);
    }
    positions = found.ConvertAll(token => token.pos).ToArray();
    return found;
  }

  /// <summary>The first bracket that opens beyond the limit, or null.</summary>
  public Token TooDeep() {
    // Counting characters is far cheaper than scanning, and differs only by the brackets in comments and strings.
    var depth = 0;
    if (Text.All(character => (depth = Math.Max(0, depth + character switch {
          '(' or '[' or '{' => 1,
          ')' or ']' or '}' => -1,
          _ => 0,
        })) <= MostBrackets)) {
      return null;
    }
    depth = 0;
    return Tokens.Find(token => (depth = Math.Max(0, depth + token.val switch {
      "(" or "[" or "{" or "{:" => 1,
      ")" or "]" or "}" => -1,
      _ => 0,
    })) > MostBrackets);
  }

  /// <summary>The index of the token that holds this byte. The parser splits a few, such as `0.1` in `t.0.1`.</summary>
  public int IndexAt(int position) {
    _ = Tokens;
    var index = Array.BinarySearch(positions, position);
    return index >= 0 ? index : ~index - 1;
  }

  public void Write(Json json) {
    json.Open().Text(Name).Text(Text);
    json.List(Tokens, token => json.Text(token.val));
    // Dafny counts UTF-8 bytes, and Python counts code points.
    var bytes = Encoding.UTF8.GetBytes(Text);
    int passed = 0, codePoints = 0;
    json.List(Tokens, token => {
      for (; passed < token.pos; passed++) {
        codePoints += (bytes[passed] & 0xC0) == 0x80 ? 0 : 1;
      }
      json.Number(codePoints);
    });
    json.List(Tokens, token => json.Number(token.line));
    json.Flag(preprocessed).Flag(unclosedComment).Close();
  }
}
