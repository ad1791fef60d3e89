using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Microsoft.Boogie;
using Microsoft.Dafny;
using VC;
using VCGeneration;
using Program = Microsoft.Dafny.Program;

namespace DafCheck;

/// <summary>One assertion batch's result.</summary>
record Batch(ICanVerify Owner, bool WellFormedness, string Outcome, long Resources, List<DafnyDiagnostic> Errors);

/// <summary>Z3 ended in mid-proof, with this exit code.</summary>
public class SolverEnded(int code) : Exception($"Z3 ended with exit code {code}") {
  public int Code { get; } = code;
}

/// <summary>What `dafny verify` does after resolution, one batch at a time and on the calling thread.</summary>
class Verifier(Program program, uint resourceLimit, double seconds) {
  static Solver solver;
  /// <summary>Z3 keeps its options across a reset, so it serves only programs that set the same ones.</summary>
  static string solverOptions;

  readonly DafnyOptions options = program.Options;
  CheckerPool checkers;
  Microsoft.Boogie.Program outline;

  /// <summary>Time spent waiting for Z3.</summary>
  public TimeSpan Solving { get; private set; }

  public IEnumerable<Batch> Verify(IReadOnlyList<ICanVerify> chosen) {
    if (resourceLimit > 0) {
      options.ResourceLimit = resourceLimit;
    }
    options.CreateSolver = (_, _) => solver;
    using var engine = new ExecutionEngine(options, new EmptyVerificationResultCache(), InlineScheduler.Instance);
    foreach (var module in chosen.GroupBy(owner => owner.ContainingModule)) {
      if (!BoogieGenerator.ShouldVerifyModule(program, module.Key)) {
        continue;
      }
      var boogie = Translate(engine, module.Key, [.. module]);
      var bodies = boogie.Implementations.Where(body => !body.IsSkipVerification(options))
        .OrderByDescending(body => body.Priority).ToLookup(body => Owner(body.tok));
      foreach (var owner in module) {
        foreach (var split in bodies[owner].SelectMany(body => Splits(engine, boogie, body))) {
          yield return Check(owner, split);
        }
      }
    }
  }

  Microsoft.Boogie.Program Translate(ExecutionEngine engine, ModuleDefinition module, HashSet<ICanVerify> chosen) {
    var prelude = Prelude.For(options);
    var own = prelude.Translate(program, module);
    own.RemoveTopLevelDeclarations(d => d is Implementation body && !chosen.Contains(Owner(body.tok)));
    outline = prelude.Outline();
    return prelude.Link(own, engine, options);
  }

  /// <summary>A body's assertion batches. They are made in its turn, which may never come.</summary>
  List<ManualSplit> Splits(ExecutionEngine engine, Microsoft.Boogie.Program boogie, Implementation body) {
    var generator = new VerificationConditionGenerator(boogie, engine.CheckerPool);
    var run = new ImplementationRun(body, TextWriter.Null);
    generator.PrepareImplementation(run, new VerificationResultCollector(options), out _, out _);
    ConditionGeneration.ResetPredecessors(body.Blocks);
    var splits = ManualSplitFinder.GetParts(options, run,
      (token, blocks) => new ManualSplit(options, () => blocks, generator, run, token)).ToList();
    for (var index = 0; index < splits.Count; index++) {
      splits[index].SplitIndex = index;
    }
    return splits;
  }

  static ICanVerify Owner(IToken origin) => (ICanVerify)origin.GetType().GetProperty("CanVerify").GetValue(origin);

  Batch Check(ICanVerify owner, ManualSplit split) {
    var body = split.Implementation;
    Connect(string.Join(' ', options.ProverOptions.Concat(body.GetExtraSMTOptions().Select(option => option.ToString()))));
    var limit = seconds > 0 ? seconds : body.GetTimeLimit(options);
    var (result, before) = (Only(SolverOutcome.Undetermined), solver.Waited);
    solver.Allow(limit);
    try {
      result = Solve(split);
    } catch (Exception) when (solver.Dead || solver.Complaint != null) {
      // Told apart below: Boogie catches some of these itself.
    } finally {
      solver.Allow(0);
      Solving += solver.Waited - before;
    }
    if (solver.Dead || solver.Expired || solver.Complaint != null ||
        result.Outcome is not (SolverOutcome.Valid or SolverOutcome.Invalid or SolverOutcome.OutOfResource)) {
      var (spoilt, code) = (solver, solver.Stop());
      (solver, checkers) = (null, null);
      result = spoilt.Expired ? Only(SolverOutcome.TimeOut)
        : spoilt.Dead ? throw new SolverEnded(code)
        : spoilt.Complaint != null ? Only(SolverOutcome.Undetermined) : result;
    }
    var errors = new BatchErrorReporter(options);
    Compilation.ReportDiagnosticsInResult(options, owner.NavigationRange.StartToken.val,
      BoogieGenerator.ToDafnyToken(split.Token), (uint)limit, result, errors);
    return new Batch(owner, body.Name.StartsWith("CheckWellFormed$") || body.Name.StartsWith("CheckWellformed$"),
      result.Outcome.ToString(), result.ResourceCount, errors.AllMessages);
  }

  static VerificationRunResult Only(SolverOutcome outcome) => new(0, 0, default, outcome, default, 0, [], [], [], 0, null, []);

  void Connect(string wanted) {
    if (solver == null || solverOptions != wanted) {
      solver?.Stop();
      (solver, solverOptions, checkers) = (new Solver(), wanted, null);
    }
    checkers ??= new CheckerPool(options);
  }

  VerificationRunResult Solve(Split split) {
    var checker = checkers.FindCheckerFor(outline, split, default).GetAwaiter().GetResult();
    var collector = new VerificationResultCollector(options);
    split.BeginCheck(TextWriter.Null, checker, collector, null, 0,
      split.Implementation.GetResourceLimit(options), default).GetAwaiter().GetResult();
    checker.ProverTask.GetAwaiter().GetResult();
    var result = split.ReadOutcome(0, checker, collector);
    checker.GoBackToIdle().GetAwaiter().GetResult();
    return result;
  }
}

/// <summary>Runs a task where it is queued. The worker's thread already has the large stack that Boogie wants.</summary>
class InlineScheduler : System.Threading.Tasks.TaskScheduler {
  public static readonly InlineScheduler Instance = new();
  protected override void QueueTask(System.Threading.Tasks.Task task) => TryExecuteTask(task);
  protected override bool TryExecuteTaskInline(System.Threading.Tasks.Task task, bool queued) => TryExecuteTask(task);
  protected override IEnumerable<System.Threading.Tasks.Task> GetScheduledTasks() => [];
}
