using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Boogie;
using Microsoft.Boogie.SMTLib;
using SMTLib;

namespace DafCheck;

/// <summary>
/// Z3, spoken to on the calling thread. Boogie's own client starts a Z3 for each program, and waits
/// for ever if it dies. This one lasts, and turns the end of Z3's output into an exception.
/// </summary>
class Solver : SMTLibSolver {
  /// <summary>Megabytes. Far above any honest proof, and keeps a hostile one from starving the machine.</summary>
  const int MemoryLimit = 4096;
  /// <summary>Z3's exit code when it reaches that limit.</summary>
  public const int OutOfMemory = 101;
  /// <summary>Z3 frees and allocates its tables at each reset. With these, the C library does not return them to the kernel between.</summary>
  const string KeepsMemory = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432:" +
                             "glibc.malloc.trim_threshold=67108864:glibc.malloc.top_pad=16777216";

  readonly Process process;
  readonly StreamWriter input;
  readonly Timer watchdog;
  readonly Stopwatch waited = new();
  readonly Conversation conversation;
  TimeSpan allowed = TimeSpan.MaxValue;
  Action<string> onError;

  /// <param name="options">Those that Z3 will be given, and keeps across a reset.</param>
  public Solver(string options) {
    conversation = new($"{Host.SolverVersion} {options}");
    process = Process.Start(new ProcessStartInfo(Host.SolverPath, ["-smt2", "-in", $"-memory:{MemoryLimit}"]) {
      RedirectStandardInput = true,
      RedirectStandardOutput = true,
      Environment = { ["GLIBC_TUNABLES"] = KeepsMemory },
    });
    input = new StreamWriter(process.StandardInput.BaseStream, new UTF8Encoding(false), 1 << 16);
    watchdog = new Timer(_ => Watch());
  }

  /// <summary>It was stopped because it used up its time.</summary>
  public bool Expired { get; private set; }
  public int Id => process.Id;
  public bool Dead { get; private set; }
  /// <summary>Boogie fetches and parses the whole model of a failure, though it finds the failed assertion without.</summary>
  public bool SkipsModels { get; set; }
  public TimeSpan Waited => waited.Elapsed;
  public Func<string, bool> IsSettled { set => conversation.IsSettled = value; }

  /// <summary>Z3's processor time so far, or zero once it has ended.</summary>
  public TimeSpan Worked {
    get {
      try {
        return process.TotalProcessorTime;
      } catch (Exception e) when (e is InvalidOperationException or System.ComponentModel.Win32Exception) {
        return TimeSpan.Zero;
      }
    }
  }

  /// <summary>
  /// Some of Z3's procedures ignore its resource limit. The backstop counts processor time, so that a
  /// busy machine does not change a verdict.
  /// </summary>
  public void Allow(double seconds) {
    allowed = seconds > 0 ? Worked + TimeSpan.FromSeconds(seconds) : TimeSpan.MaxValue;
    watchdog.Change(seconds > 0 ? TimeSpan.FromSeconds(seconds) : Timeout.InfiniteTimeSpan, TimeSpan.FromSeconds(0.2));
  }

  void Watch() {
    try {
      if (process.TotalProcessorTime > allowed) {
        Expired = true;
        process.Kill();
      }
    } catch (Exception e) when (e is InvalidOperationException or System.ComponentModel.Win32Exception) {
      // It has just ended.
    }
  }

  /// <returns>Its exit code.</returns>
  public int Stop() {
    watchdog.Dispose();
    if (!process.WaitForExit(Dead ? 1000 : 0)) {
      process.Kill();
      process.WaitForExit();
    }
    var code = process.ExitCode;
    process.StandardOutput.Dispose();
    process.Dispose();
    return code;
  }

  public override void Send(string command) => conversation.Say(command);

  public override Task<SExpr> SendRequest(string request, CancellationToken cancellation = default) => Task.FromResult(
    SkipsModels && request == "(get-model)" ? null : conversation.Ask(request, unsent => Responses(unsent).LastOrDefault()));

  /// <summary>Lets go of the prover that last spoke to it, and so of that prover's whole program.</summary>
  public void Release() => onError = null;

  /// <summary>Boogie pings to collect errors early. They arrive with the next response all the same.</summary>
  public override Task PingPong() => Task.CompletedTask;

  /// <summary>All that Z3 has to say up to now. It may answer one request twice, so a ping marks the end.</summary>
  List<SExpr> Responses(string commands) {
    var lines = new List<string>();
    Talk(() => {
      input.Write(commands);
      input.WriteLine(PingRequest);
      input.Flush();
      while (lines.Count == 0 || !lines[^1].StartsWith("(:name ")) {
        lines.Add(process.StandardOutput.ReadLine() ?? throw new EndOfStreamException());
      }
    });
    var parser = new SExprParser();
    lines.ForEach(parser.AddLine);
    var responses = new List<SExpr>();
    while (true) {
      var response = parser.ParseSExprs(true).ToBlockingEnumerable().Single();
      if (IsPong(response)) {
        return responses;
      }
      if (response.Name != "unsupported") {
        responses.Add(response.Name == "error" ? Triage(response) : response);
      }
    }
  }

  /// <summary>An error that Boogie reads as an outcome is passed on. One about the query spoils the batch.</summary>
  SExpr Triage(SExpr error) {
    var message = error.ToString();
    if (message.Contains("resource limit exceeded") || message.Contains("push canceled")) {
      return error;
    }
    string[] harmless = ["not available", "context is unsatisfiable", "Cannot get model", "wasn't unknown"];
    if (!harmless.Any(message.Contains)) {
      Complaint ??= message;
      onError?.Invoke(message);
    }
    return null;
  }

  /// <summary>The first error that Z3 found in a query. What it answers after that is not to be believed.</summary>
  public string Complaint { get; private set; }

  void Talk(System.Action exchange) {
    waited.Start();
    try {
      exchange();
    } catch (IOException) {
      Dead = true;
      throw new ProverDiedException();
    } finally {
      waited.Stop();
    }
  }

  public override event Action<string> ErrorHandler { add => onError = value; remove => onError = null; }
  public override void AddErrorHandler(Action<string> handler) => onError = handler;
  public override void NewProblem(string name) { }
  public override void Close() { }

  public override Task<IReadOnlyList<SExpr>> SendRequestsAndCloseInput(IReadOnlyList<string> requests,
    CancellationToken cancellation = default) => throw new NotSupportedException("Z3's batch mode");
}
