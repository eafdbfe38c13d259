import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.ASSearch;
import weka.attributeSelection.BestFirst;
import weka.attributeSelection.Ranker;
import weka.attributeSelection.SubsetEvaluator;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.OptionHandler;

/**
 * Runs Weka 3.6 with default settings for weka.py, until standard input closes.
 *
 * <p>A request is a Weka class name with any options, the number of classes, the training table
 * and, for a classifier, the test table. The answer is one line of JSON.
 */
public class Bridge {
  public static void main(String[] arguments) throws Exception {
    PrintStream errors = System.err;
    // BayesNet announces every discretisation on standard error.
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    try {
      serve(new DataInputStream(new BufferedInputStream(System.in)));
    } finally {
      System.setErr(errors);
    }
  }

  static void serve(DataInputStream in) throws Exception {
    while (hasMore(in)) {
      String[] words = in.readUTF().split(" ");
      Object scheme = Class.forName(words[0]).getConstructor().newInstance();
      if (words.length > 1) {
        ((OptionHandler) scheme).setOptions(Arrays.copyOfRange(words, 1, words.length));
      }
      int nClasses = in.readInt();
      Instances train = readTable(in, nClasses);
      System.out.println(
          scheme instanceof Classifier
              ? score((Classifier) scheme, train, readTable(in, nClasses))
              : select((ASEvaluation) scheme, train));
    }
  }

  static boolean hasMore(DataInputStream in) throws IOException {
    in.mark(1);
    boolean more = in.read() >= 0;
    in.reset();
    return more;
  }

  /** Rows and columns, then the cells row by row, with the class code in the last column. */
  static Instances readTable(DataInputStream in, int nClasses) throws IOException {
    int nRows = in.readInt();
    int nColumns = in.readInt();
    Instances table = new Instances("table", attributes(nColumns - 1, nClasses), nRows);
    table.setClassIndex(nColumns - 1);
    for (int row = 0; row < nRows; row++) {
      double[] cells = new double[nColumns];
      ByteBuffer.wrap(in.readNBytes(Double.BYTES * nColumns)).asDoubleBuffer().get(cells);
      table.add(new Instance(1.0, cells));
    }
    return table;
  }

  static FastVector attributes(int nFeatures, int nClasses) {
    FastVector labels = new FastVector();
    for (int label = 0; label < nClasses; label++) {
      labels.addElement("c" + label);
    }
    FastVector attributes = new FastVector();
    for (int column = 0; column < nFeatures; column++) {
      attributes.addElement(new Attribute("x" + column));
    }
    attributes.addElement(new Attribute("class", labels));
    return attributes;
  }

  /** Test accuracy, nodes in the tree (0 unless J48) and CPU seconds. */
  static String score(Classifier classifier, Instances train, Instances test) throws Exception {
    long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    classifier.buildClassifier(train);
    double correct = 0;
    for (int row = 0; row < test.numInstances(); row++) {
      Instance instance = test.instance(row);
      correct += classifier.classifyInstance(instance) == instance.classValue() ? 1 : 0;
    }
    double seconds = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9;
    double nodes = classifier instanceof J48 ? ((J48) classifier).measureTreeSize() : 0;
    return Arrays.toString(new double[] {correct / test.numInstances(), nodes, seconds});
  }

  /** The columns that a subset evaluator keeps, or all of them from best to worst. */
  static String select(ASEvaluation evaluator, Instances train) throws Exception {
    evaluator.buildEvaluator(train);
    ASSearch search = evaluator instanceof SubsetEvaluator ? new BestFirst() : new Ranker();
    return Arrays.toString(evaluator.postProcess(search.search(evaluator, train)));
  }
}
