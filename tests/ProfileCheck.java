import java.io.File;
import java.util.HashSet;
import java.util.Set;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.model.OWLObject;
import org.semanticweb.owlapi.profiles.OWL2DLProfile;

/**
 * Prints each file's number of faults, by the OWL API inside HermiT.jar: its violations of OWL 2 DL
 * and, for Manchester, the axioms in which it differs from the file before it.
 */
public class ProfileCheck {
    public static void main(String[] files) throws Exception {
        Set<OWLObject> before = Set.of();
        for (String file : files) {
            var manager = OWLManager.createOWLOntologyManager();
            var ontology = manager.loadOntologyFromOntologyDocument(new File(file));
            if (file.endsWith(".omn")) {
                // This version's parser requires a data property's frame, and then forgets it.
                for (var property : ontology.getDataPropertiesInSignature())
                    manager.addAxiom(ontology, manager.getOWLDataFactory().getOWLDeclarationAxiom(property));
            }
            var faults = new HashSet<Object>(new OWL2DLProfile().checkOntology(ontology).getViolations());
            var axioms = new HashSet<OWLObject>(ontology.getAxioms());
            axioms.addAll(ontology.getAnnotations());
            if (file.endsWith(".omn")) {
                for (var axiom : axioms) if (!before.contains(axiom)) faults.add("added " + axiom);
                for (var axiom : before) if (!axioms.contains(axiom)) faults.add("lacks " + axiom);
            }
            before = axioms;
            System.out.println(faults.size());
            faults.forEach(fault -> System.err.println(file + ": " + fault));
        }
    }
}
