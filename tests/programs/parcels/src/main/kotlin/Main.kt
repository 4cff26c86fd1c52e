package demo

import com.acme.Item
import com.acme.Parcel
import com.acme.Parcels
import com.acme.RateClient
import java.util.concurrent.CompletableFuture
import kotlin.concurrent.thread
import kotlin.coroutines.Continuation
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.resume
import kotlin.coroutines.startCoroutine
import kotlin.coroutines.suspendCoroutine

/** Answers on another thread, so that each caller has to wait. */
class SlowRates : RateClient {
    override suspend fun base(zone: String): Int = later(300)

    override suspend fun surcharge(zone: String): Int = later(40)

    private suspend fun later(answer: Int): Int = suspendCoroutine {
        thread {
            Thread.sleep(20)
            it.resume(answer)
        }
    }
}

fun show(work: suspend () -> Any) {
    val outcome = CompletableFuture<String>()
    work.startCoroutine(Continuation(EmptyCoroutineContext) { outcome.complete(it.toString()) })
    println(outcome.get())
}

fun main() {
    val parcels = Parcels(SlowRates())
    for (parcel in listOf(Parcel(listOf(Item(700, 2)), "fragile"), Parcel(emptyList()))) {
        show { parcels.isLight(parcel) }
        show { parcels.noteLength(parcel) }
        show { parcels.heavy(parcel) }
    }
    listOf(0, 200, 3000).forEach { show { parcels.price("north", it) } }
    listOf(3, 0).forEach { show { parcels.perItem("north", it) } }
    listOf(500, 20, 0).forEach { show { parcels.perGram("north", it) } }
}
