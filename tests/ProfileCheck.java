import java.io.File;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.profiles.OWL2DLProfile;

/** Prints each file's number of OWL 2 DL violations, by the OWL API inside HermiT.jar. */
public class ProfileCheck {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            var ontology = OWLManager.createOWLOntologyManager().loadOntologyFromOntologyDocument(new File(file));
            var violations = new OWL2DLProfile().checkOntology(ontology).getViolations();
            System.out.println(violations.size());
            violations.forEach(System.err::println);
        }
    }
}
