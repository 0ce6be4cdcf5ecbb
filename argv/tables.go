package argv

// facts is what the parser knows about a subcommand.
//
// options has a word an option: the letter and a comma, if it has a letter, then the long name.
//
//	name=  needs a value     name!  cannot be negated
//	name?  may have a value  *name  not in every git from 2.39 to 2.56
//
// TestTables holds them against the installed git.
type facts struct {
	options        string
	verbs          string
	passesUnknown  bool
	stopsAtOperand bool
}

// HasTable reports whether the subcommand's options are known without WithUsage.
func (inv *Invocation) HasTable() bool { return lookup(inv.Name()).options != "" }

// lookup is a switch, not a map, so that start-up builds nothing.
func lookup(command string) facts {
	switch command {
	case "am": // -n skips the hooks from git 2.40 on, and is an error before.
		return facts{options: `
			i,interactive *n,no-verify b,binary 3,3way q,quiet s,signoff u,utf8 k,keep keep-non-patch
			m,message-id keep-cr c,scissors quoted-cr=! whitespace= ignore-space-change ignore-whitespace
			directory= exclude= include= C,= p,= patch-format= reject resolvemsg= continue! r,resolved!
			skip! abort! quit! show-current-patch?! *retry! allow-empty! committer-date-is-author-date
			ignore-date rerere-autoupdate S,gpg-sign? empty=! rebasing *no-keep-cr`}
	case "branch":
		return facts{options: `
			v,verbose q,quiet t,track? set-upstream u,set-upstream-to= unset-upstream color? r,remotes!
			contains=! no-contains=! with=! without=! abbrev? a,all! d,delete D, m,move M, *omit-empty
			c,copy C, l,list show-current create-reflog edit-description *delete-merged=! *dry-run f,force
			merged=! no-merged=! *forked=! column? sort= points-at= i,ignore-case recurse-submodules format=`}
	case "checkout":
		return facts{options: `
			b,= B,= l, guess overlay *auto-advance q,quiet recurse-submodules? progress m,merge conflict=
			d,detach t,track? f,force orphan= overwrite-ignore ignore-other-worktrees 2,ours! 3,theirs!
			p,patch *U,unified=! *inter-hunk-context=! ignore-skip-worktree-bits pathspec-from-file=
			pathspec-file-nul`}
	case "cherry-pick": // What it does not know goes to the revision walk.
		return facts{passesUnknown: true, options: `
			quit! continue! abort! skip! cleanup= n,no-commit e,edit r, s,signoff m,mainline=
			rerere-autoupdate strategy= X,strategy-option= S,gpg-sign? x, ff allow-empty allow-empty-message
			keep-redundant-commits *empty=!`}
	case "clean":
		return facts{options: `q,quiet n,dry-run f,force i,interactive d, e,exclude=! x, X,`}
	case "commit": // -n skips the hooks.
		return facts{options: `
			q,quiet v,verbose F,file= author= date= m,message= c,reedit-message= C,reuse-message= fixup=
			squash= reset-author trailer= s,signoff t,template= e,edit cleanup= status S,gpg-sign? a,all
			i,include interactive p,patch *U,unified=! *inter-hunk-context=! o,only n,no-verify dry-run
			short branch ahead-behind porcelain long z,null amend no-post-rewrite u,untracked-files?
			pathspec-from-file= pathspec-file-nul allow-empty allow-empty-message`}
	case "config": // The verbs came with git 2.46.
		return facts{verbs: "edit get list remove-section rename-section set unset", stopsAtOperand: true, options: `
			global system local worktree f,file= blob= get! get-all! get-regexp! get-urlmatch! replace-all!
			add! unset! unset-all! rename-section! remove-section! l,list! e,edit! get-color! get-colorbool!
			z,null name-only show-origin show-scope *show-names t,type= bool! int! bool-or-int! bool-or-str!
			path! expiry-date! default= *comment= fixed-value includes`}
	case "config set":
		return facts{stopsAtOperand: true, options: `
			global system local worktree f,file= blob= t,type= bool! int! bool-or-int! bool-or-str! path!
			expiry-date! all value= fixed-value comment= append`}
	case "config unset":
		return facts{stopsAtOperand: true, options: `global system local worktree f,file= blob= all value= fixed-value`}
	case "merge": // -n is --no-stat. With --verify-signatures here, --no-verify has no shorter form.
		return facts{options: `
			n, stat summary *compact-summary log? squash commit e,edit cleanup= ff ff-only!
			rerere-autoupdate verify-signatures s,strategy= X,strategy-option= m,message= F,file=!
			into-name= v,verbose q,quiet abort quit continue allow-unrelated-histories progress S,gpg-sign?
			autostash overwrite-ignore signoff no-verify`}
	case "mv":
		return facts{options: `v,verbose n,dry-run f,force k, sparse`}
	case "pull":
		return facts{options: `
			v,verbose q,quiet progress recurse-submodules? r,rebase? n, stat summary *compact-summary log?
			signoff? squash commit edit cleanup= ff ff-only! verify verify-signatures autostash s,strategy=
			X,strategy-option= S,gpg-sign? allow-unrelated-histories all a,append upload-pack= f,force
			t,tags p,prune j,jobs? dry-run k,keep depth= shallow-since= shallow-exclude= deepen= unshallow!
			update-shallow refmap=! o,server-option= 4,ipv4 6,ipv6 *negotiation-restrict= negotiation-tip=
			*negotiation-include= show-forced-updates set-upstream`}
	case "push": // -n is a dry run.
		return facts{options: `
			v,verbose q,quiet repo= all *branches mirror d,delete tags n,dry-run porcelain f,force
			force-with-lease? force-if-includes recurse-submodules= thin receive-pack= exec= u,set-upstream
			progress prune no-verify follow-tags signed? atomic o,push-option= 4,ipv4! 6,ipv6!`}
	case "rebase":
		return facts{options: `
			onto= keep-base no-verify q,quiet v,verbose n,no-stat *trailer= signoff
			committer-date-is-author-date reset-author-date ignore-date C,= ignore-whitespace whitespace=
			f,force-rebase no-ff continue! skip! abort! quit! edit-todo! show-current-patch! apply! m,merge!
			i,interactive! p,preserve-merges rerere-autoupdate empty=! k,keep-empty autosquash update-refs
			S,gpg-sign? autostash x,exec= allow-empty-message r,rebase-merges? fork-point s,strategy=
			X,strategy-option= root reschedule-failed-exec reapply-cherry-picks`}
	case "reset":
		return facts{options: `
			q,quiet no-refresh mixed! soft! hard! merge! keep! recurse-submodules? p,patch *auto-advance
			*U,unified=! *inter-hunk-context=! N,intent-to-add pathspec-from-file= pathspec-file-nul`}
	case "restore":
		return facts{options: `
			s,source= S,staged W,worktree ignore-unmerged overlay q,quiet recurse-submodules? progress
			m,merge conflict= 2,ours! 3,theirs! p,patch *U,unified=! *inter-hunk-context=!
			ignore-skip-worktree-bits pathspec-from-file= pathspec-file-nul`}
	case "revert":
		return facts{passesUnknown: true, options: `
			quit! continue! abort! skip! cleanup= n,no-commit e,edit r, s,signoff m,mainline=
			rerere-autoupdate strategy= X,strategy-option= S,gpg-sign? reference`}
	case "rm":
		return facts{options: `n,dry-run q,quiet cached f,force r, ignore-unmatch sparse pathspec-from-file= pathspec-file-nul`}
	case "send-pack":
		return facts{options: `
			v,verbose q,quiet receive-pack= exec= remote= all n,dry-run mirror f,force signed? push-option=
			progress thin atomic stateless-rpc stdin helper-status force-with-lease? force-if-includes`}
	case "stash":
		return facts{verbs: "apply branch clear create drop list pop push save show store"}
	case "stash drop":
		return facts{options: `q,quiet`}
	case "switch":
		return facts{options: `
			c,create= C,force-create= guess discard-changes q,quiet recurse-submodules? progress m,merge
			conflict= d,detach t,track? f,force orphan= overwrite-ignore ignore-other-worktrees`}
	case "symbolic-ref":
		return facts{options: `q,quiet d,delete short recurse m,=`}
	case "tag":
		return facts{options: `
			l,list! n,? d,delete! v,verify! a,annotate m,message=! F,file= *trailer= e,edit s,sign cleanup=
			u,local-user= f,force create-reflog column? contains=! no-contains=! with=! without=! merged=!
			no-merged=! *omit-empty sort= points-at= format= color? i,ignore-case`}
	case "update-ref":
		return facts{options: `m,= d, no-deref z, stdin create-reflog *0,batch-updates`}
	case "worktree":
		return facts{verbs: "add list lock move prune remove repair unlock"}
	case "worktree remove":
		return facts{options: `f,force`}
	}
	return facts{}
}
